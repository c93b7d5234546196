import { isLive } from '../attempt/attempt.ts';
import type { Transition } from '../transition.ts';
import { enter, type Request } from './request.ts';

/** Follows whatever may have ended a request's last live attempt. */
export const finish = (request: Request): Transition<Request> | false =>
  request.state === 'applying' &&
  !request.changes.some(({ attempt }) => isLive(attempt)) && { state: enter(request, { state: 'done' }) };
