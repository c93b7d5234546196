// The freezes, all in one record.

import { NEVER } from '../../core/duration.ts';
import { type Freeze, type FreezeList, freezeListSchema, isFreezeInForce } from '../../core/freeze/freeze.ts';
import { oldFreezeListSchema } from '../../core/migration/other-records.ts';
import { decoder, type Kind, load } from '../engine/kind.ts';
import type { Context } from '../ports.ts';
import { due, oldIndexes } from './keys.ts';

export const FREEZES_ID = 'freezes';

export const FREEZES: Kind<FreezeList> = {
  key: () => FREEZES_ID,
  decode: decoder(freezeListSchema, (stored) => ({ record: oldFreezeListSchema.parse(stored) })),
  due: ({ wakeAt = NEVER }) => [{ index: due.freezes, lease: 'wake', at: wakeAt }],
  afterMigration: (_, transaction, id) => transaction.forget(id, { indexes: [oldIndexes.dueFreezes] }),
};

/** The freezes that are in force. */
export async function loadFreezes(context: Context): Promise<Freeze[]> {
  const list = await load(context, FREEZES, FREEZES_ID);
  return list?.freezes.filter((freeze) => isFreezeInForce(freeze, context.clock.now())) ?? [];
}
