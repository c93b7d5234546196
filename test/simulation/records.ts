// Most of a seed's time would go on decoding the same few texts again and again.

import { FREEZES } from '../../src/workflow/records/freezes.ts';
import { REQUESTS } from '../../src/workflow/records/requests.ts';
import { SLEEP_MESSAGES, SLEEPS } from '../../src/workflow/records/sleeps.ts';
import { TIMELINES } from '../../src/workflow/records/timelines.ts';
import { WATCHES } from '../../src/workflow/records/watches.ts';

const decoders = [REQUESTS, TIMELINES, WATCHES, FREEZES, SLEEPS, SLEEP_MESSAGES].map((kind) => ({
  kind,
  decode: kind.decode,
}));

/** Every saved text still goes through the real decoder, but only once. */
export function decodeEachTextOnce() {
  for (const { kind, decode } of decoders) {
    const known = new Map();
    kind.decode = (body) => known.get(body) ?? known.set(body, decode(body)).get(body);
  }
}
