// What the Replace button asks for, on an alert.

import { z } from 'zod';

/** `instances` are ids, because a later node can get the same address, and so the same name. */
export const replacementSchema = z.object({ cluster: z.string(), group: z.string(), instances: z.array(z.string()) });
export type Replacement = z.infer<typeof replacementSchema>;
