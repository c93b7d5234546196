// EC2's client is a CommonJS file of 2 MB. Importing it has Node 20 scan it for its exports, which triples the time to load it.
import { createRequire } from 'node:module';

export const ec2Sdk: typeof import('@aws-sdk/client-ec2') = createRequire(import.meta.url)('@aws-sdk/client-ec2');
