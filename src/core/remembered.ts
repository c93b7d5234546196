/** Returns the map's value for the key, and makes and stores that value the first time. */
export function remembered<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const value = make();
  map.set(key, value);
  return value;
}

/** Returns a function that reads each key only once. */
export function onceForEach<Key, Value, Rest extends unknown[]>(read: (key: Key, ...rest: Rest) => Promise<Value>) {
  const reads = new Map<Key, Promise<Value>>();
  return (key: Key, ...rest: Rest) => remembered(reads, key, () => read(key, ...rest));
}
