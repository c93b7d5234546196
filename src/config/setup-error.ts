/** A mistake in how the program was set up, or with `isUsage` in how it was called. It is shown as it is, with no stack. */
export class SetupError extends Error {
  readonly isUsage: boolean;

  constructor(message: string, { isUsage = false } = {}) {
    super(message);
    this.isUsage = isUsage;
  }
}
