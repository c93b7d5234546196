// The freezes, all in one record.
import { NEVER } from '../../core/duration.ts';
import { type Freeze, type FreezeList, freezeListSchema, isFreezeInForce } from '../../core/freeze/freeze.ts';
import { type Kind, load } from '../engine/kind.ts';
import type { Context } from '../ports.ts';

export const FREEZES_ID = 'freezes';
export const DUE_FREEZES = 'due:freezes';

export const FREEZES: Kind<FreezeList> = {
  key: () => FREEZES_ID,
  decode(body) {
    // The stored object is used, and not zod's copy, so that the fields of a later release survive the next save.
    const list: FreezeList = JSON.parse(body);
    freezeListSchema.parse(list);
    return list;
  },
  encode: (list) => JSON.stringify(list),
  due: ({ wakeAt = NEVER }) => ({ [DUE_FREEZES]: wakeAt }),
};

/** Those in force. */
export async function loadFreezes(context: Context): Promise<Freeze[]> {
  const list = await load(context, FREEZES, FREEZES_ID);
  return list?.freezes.filter((freeze) => isFreezeInForce(freeze, context.clock.now())) ?? [];
}
