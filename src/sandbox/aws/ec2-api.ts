// EC2's descriptions of instance types, offerings, subnets and Spot prices.
import { AwsError } from './behaviour.ts';
import type { Cloud } from './cloud.ts';
import { INSTANCE_TYPES, WINDOWS_LICENCE } from './instance-types.ts';
import type { AwsCall } from './wire.ts';

const FREE_ADDRESSES = 4000;

/** Each zone has one subnet. */
export const subnetIn = (zone: string) => `subnet-0123456789abcdef${zone.at(-1)}`;

/** Whether the call's filter lets a value through. */
const passes = ({ input }: AwsCall, value: string) =>
  !input['Filter.1.Name'] ||
  Object.keys(input).some((key) => key.startsWith('Filter.1.Value.') && input[key] === value);

export function answerEc2(cloud: Cloud, call: AwsCall): object {
  const zones = ['a', 'b', 'c'].map((letter) => call.region + letter);
  const types = Object.entries(INSTANCE_TYPES).flatMap(([instanceType, type]) =>
    type && passes(call, instanceType) ? [{ instanceType, ...type }] : [],
  );
  const offered = types.flatMap((type) =>
    zones.filter((zone) => !cloud.notOffered.has(`${type.instanceType} ${zone}`)).map((zone) => ({ ...type, zone })),
  );
  switch (call.action) {
    case 'DescribeInstanceTypes':
      return {
        instanceTypeSet: types.map(({ instanceType, vcpus, memoryMib }) => ({
          instanceType,
          vCpuInfo: { defaultVCpus: vcpus },
          memoryInfo: { sizeInMiB: memoryMib },
        })),
      };
    case 'DescribeInstanceTypeOfferings':
      return { instanceTypeOfferingSet: offered.map(({ instanceType, zone }) => ({ instanceType, location: zone })) };
    case 'DescribeSubnets':
      return {
        subnetSet: zones
          .filter((zone) => passes(call, subnetIn(zone)))
          .map((zone) => ({
            subnetId: subnetIn(zone),
            availabilityZone: zone,
            availableIpAddressCount: cloud.freeAddresses.get(zone) ?? FREE_ADDRESSES,
          })),
      };
    case 'DescribeSpotPriceHistory':
      return {
        spotPriceHistorySet: offered.map(({ instanceType, zone, spot, vcpus }) => ({
          instanceType,
          availabilityZone: zone,
          spotPrice: spot + (call.input['ProductDescription.1'] === 'Windows' ? vcpus * WINDOWS_LICENCE : 0),
          timestamp: new Date(cloud.now()),
        })),
      };
    default:
      throw new AwsError('InvalidAction', call.action);
  }
}
