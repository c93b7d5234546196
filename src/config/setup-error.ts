/**
 * A mistake in how the program was set up or, with `isUsage`, in its arguments. Only the message is printed, with no
 * stack trace.
 */
export class SetupError extends Error {
  readonly isUsage: boolean;

  constructor(message: string, { isUsage = false } = {}) {
    super(message);
    this.isUsage = isUsage;
  }
}
