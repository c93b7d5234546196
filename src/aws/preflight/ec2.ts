// Instance types, offerings, subnets and Spot prices. Each call takes many names, and answers for those that it found.
// The names go in a filter, because one unknown name in a parameter would fail the whole call.
import type { InstanceSize, LaunchSpec } from '../../core/cost/launch.ts';
import { allPages } from '../access.ts';
import type { CallContext } from './clients.ts';
import { ec2Sdk } from './ec2-sdk.ts';

const PRODUCT_DESCRIPTIONS = { linux: 'Linux/UNIX', windows: 'Windows' };

const filter = (Name: string, Values: string[]) => [{ Name, Values }];

/** The SDK reads any XML as a reply with nothing in it, which must not be taken for "none". */
function listed<T>(items: T[] | undefined): T[] {
  if (!items) throw new Error("EC2's reply lacks its list.");
  return items;
}

export async function describeSizes({ ec2, options }: CallContext, types: string[]) {
  const found = await allPages(async (NextToken) => {
    const command = new ec2Sdk.DescribeInstanceTypesCommand({ Filters: filter('instance-type', types), NextToken });
    const page = await ec2.send(command, options);
    return [listed(page.InstanceTypes), page.NextToken];
  });
  return types.map((type): InstanceSize | undefined => {
    const { VCpuInfo, MemoryInfo } = found.find(({ InstanceType }) => InstanceType === type) ?? {};
    const [vcpus = 0, memoryMib = 0] = [VCpuInfo?.DefaultVCpus, MemoryInfo?.SizeInMiB];
    return vcpus > 0 && memoryMib > 0 ? { vcpus, memoryMib } : undefined;
  });
}

export async function describeOfferings({ ec2, options }: CallContext, types: string[]) {
  const found = await allPages(async (NextToken) => {
    const query = { LocationType: 'availability-zone', Filters: filter('instance-type', types), NextToken } as const;
    const page = await ec2.send(new ec2Sdk.DescribeInstanceTypeOfferingsCommand(query), options);
    return [listed(page.InstanceTypeOfferings), page.NextToken];
  });
  return types.map((type) =>
    found.flatMap(({ InstanceType, Location }) => (InstanceType === type && Location ? [Location] : [])),
  );
}

export async function describeFreeAddresses({ ec2, options }: CallContext, subnetIds: string[]) {
  const found = await allPages(async (NextToken) => {
    const command = new ec2Sdk.DescribeSubnetsCommand({ Filters: filter('subnet-id', subnetIds), NextToken });
    const page = await ec2.send(command, options);
    return [listed(page.Subnets), page.NextToken];
  });
  return subnetIds.map((id) => {
    const { AvailableIpAddressCount: free = -1, Ipv6Native } = found.find(({ SubnetId }) => SubnetId === id) ?? {};
    // An IPv6-only subnet reports no free IPv4 address, and its nodes need none.
    return free >= 0 && !Ipv6Native ? free : undefined;
  });
}

/** With a start time of now, EC2 gives the price that is in force in each zone. */
export async function describeSpotPrices(
  { ec2, options }: CallContext,
  types: string[],
  os: LaunchSpec['os'],
  now: number,
) {
  const query = {
    Filters: filter('instance-type', types),
    ProductDescriptions: [PRODUCT_DESCRIPTIONS[os]],
    StartTime: new Date(now),
  };
  const found = await allPages(async (NextToken) => {
    const page = await ec2.send(new ec2Sdk.DescribeSpotPriceHistoryCommand({ ...query, NextToken }), options);
    return [listed(page.SpotPriceHistory), page.NextToken];
  });
  const oldestFirst = found.toSorted((a, b) => Number(a.Timestamp) - Number(b.Timestamp));
  return types.map((type) => {
    const prices = oldestFirst
      .filter(({ InstanceType }) => InstanceType === type)
      .map(({ AvailabilityZone = '', SpotPrice }) => [AvailabilityZone, Number(SpotPrice)] as const);
    return prices.every(([, price]) => price > 0 && Number.isFinite(price)) ? Object.fromEntries(prices) : undefined;
  });
}
