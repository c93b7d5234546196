// The table. A figure that misses its target fails the run.

/** How much more a figure may be, and still be called flat. */
export const FLAT = 1.15;

export const show = (value, unit) => `${value.toFixed(value < 20 && !Number.isInteger(value) ? 1 : 0)} ${unit}`;

function row(what, figure, baseline, target, isMet) {
  console.log(`| ${what} | ${figure} | ${baseline} | ${target}${isMet ? '' : ' **missed**'} |`);
  if (!isMet) process.exitCode = 1;
}

export const against = (what, value, name, base, most, unit = 'ms') =>
  row(
    what,
    show(value, unit),
    `${show(base, unit)}, ${name}`,
    `${(value / base).toFixed(2)}×, at most ${most}×`,
    value / base <= most,
  );

export const atMost = (what, value, most, unit, baseline = '') =>
  row(what, show(value, unit), baseline, `at most ${most} ${unit}`, value <= most);

/** A quick answer counts only if it is the right one. */
export function mustSay(text, wanted) {
  if (!wanted.test(text)) throw new Error(`Expected ${wanted} in:\n${text}`);
}

/** A figure that has no target. */
export const reported = (what, value, name, base, unit) =>
  row(what, show(value, unit), `${show(base, unit)}, ${name}`, `${(value / base).toFixed(1)}×, no target`, true);
