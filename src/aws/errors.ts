import { clip } from '../core/phrase.ts';

// A contended ASG answers with a 500, but by name it is a refusal that passes, like throttling.
const THROTTLING =
  /^(TooManyRequestsException|Throttling(Exception)?|RequestLimitExceeded|ResourceContention(Fault)?)$/;

export type Failure = {
  /** `refused`: AWS said no. `unanswered`: a time-out, a broken connection or a 5xx, after which anything may be true. */
  kind: 'throttled' | 'refused' | 'unanswered';
  code: string;
  problem: string;
  awsRequestId?: string;
};

type SdkError = Error & { code?: string; $metadata?: { httpStatusCode?: number; requestId?: string } };

export function classify(thrown: unknown): Failure {
  const error: SdkError = thrown instanceof Error ? thrown : new Error(String(thrown));
  const { httpStatusCode: status = 0, requestId: awsRequestId } = error.$metadata ?? {};
  // The SDK calls a reset connection a time-out too, but leaves its code on it.
  if (error.name === 'AbortError' || (error.name === 'TimeoutError' && !error.code)) {
    return { kind: 'unanswered', code: 'Timeout', problem: 'AWS did not answer in time.' };
  }
  if (error.name === 'CredentialsProviderError') {
    return {
      kind: 'refused',
      code: error.name,
      problem: 'The bot has no working AWS credentials: run nodegroup-bot doctor.',
    };
  }

  const code = status ? error.name : (error.code ?? error.name);
  const words = clip(`${code}: ${error.message}`, 700).replace(/(?<![.…])$/, '.');
  const problem = status ? `AWS said: ${words}` : `The connection to AWS failed: ${words}`;
  // EKS also throttles under a name that it uses for other things.
  const isThrottled =
    status === 429 ||
    THROTTLING.test(code) ||
    (code === 'InvalidRequestException' && /limit exceeded/i.test(error.message));
  const isRefusal = status >= 400 && status < 500 && status !== 408;
  return { kind: isThrottled ? 'throttled' : isRefusal ? 'refused' : 'unanswered', code, problem, awsRequestId };
}
