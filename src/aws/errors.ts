import { clip } from '../core/phrase.ts';

// ResourceContention comes with status 500, but it is a temporary refusal, so it is treated as throttling.
const THROTTLING =
  /^(TooManyRequestsException|Throttling(Exception)?|RequestLimitExceeded|ResourceContention(Fault)?)$/;

export type Failure = {
  /**
   * `refused`: AWS rejected the call. `unanswered`: a time-out, a broken connection or a 5xx status, so the call may or
   * may not have taken effect.
   */
  kind: 'throttled' | 'refused' | 'unanswered';
  code: string;
  problem: string;
  awsRequestId?: string;
};

type SdkError = Error & { code?: string; $metadata?: { httpStatusCode?: number; requestId?: string } };

export function classify(thrown: unknown): Failure {
  const error: SdkError = thrown instanceof Error ? thrown : new Error(String(thrown));
  const { httpStatusCode: status = 0, requestId: awsRequestId } = error.$metadata ?? {};
  // The SDK also names a connection reset TimeoutError, but only a reset has a `code`.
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
  // EKS also reports throttling as InvalidRequestException, a name that it uses for other errors too.
  const isThrottled =
    status === 429 ||
    THROTTLING.test(code) ||
    (code === 'InvalidRequestException' && /limit exceeded/i.test(error.message));
  const isRefusal = status >= 400 && status < 500 && status !== 408;
  return { kind: isThrottled ? 'throttled' : isRefusal ? 'refused' : 'unanswered', code, problem, awsRequestId };
}
