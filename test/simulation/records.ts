// Most of a seed's time would go on decoding the same few requests again and again.
import { decodeRequest, encodeRequest } from '../../src/core/request/codec.ts';
import { REQUESTS } from '../../src/workflow/request/record.ts';

/** Each stored text is decoded once. Without `usesCodec` a request is kept as it is, and its text is only a name. */
export function rememberRequests(usesCodec) {
  const known = new Map();
  REQUESTS.encode = (request) => {
    const body = usesCodec ? encodeRequest(request) : String(known.size);
    known.set(body, usesCodec ? (known.get(body) ?? decodeRequest(body)) : request);
    return body;
  };
  REQUESTS.decode = (body) => known.get(body);
}
