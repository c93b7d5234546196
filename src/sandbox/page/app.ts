// The page's state, and its polling of the sandbox.
import type { Button } from '@slack/types';
import { drawBlock } from './blocks.ts';
import { drawChannel, idOf, showLatest } from './channel.ts';
import { confirmFirst, showModal } from './dialogs.ts';
import { byId, h, redraw } from './dom.ts';
import { drawGroups } from './groups.ts';
import type { PageAction, Posted, Snapshot } from './protocol.ts';

const POLL_MS = 250;
const TABS = { channel: '# incident', home: 'App Home', groups: 'Live sizes' };

const element = (id: string) => byId(id, HTMLElement);
const input = byId('text', HTMLInputElement);
let user = '';
let tab = 'channel';
/** The last message that has been scrolled to. */
let latestSeen: string | undefined;
let offerSeen: string | undefined;
let lastSnapshot: Snapshot | undefined;
const underWay = new Set<string>();

/** Returns whether the demo's server accepted the action. If the server has stopped, `poll` shows that. */
async function act(pageAction: PageAction): Promise<boolean> {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const body = JSON.stringify({ user, timeZone, pageAction });
  // A key pressed twice sends a click or a form once.
  if (underWay.has(body) && (pageAction.act === 'click' || pageAction.act === 'submit')) return true;
  underWay.add(body);
  const headers = { 'content-type': 'application/json' };
  const response = await fetch('page-action', { method: 'POST', headers, body }).catch(() => undefined);
  underWay.delete(body);
  return response?.ok ?? false;
}

/** Sends the button value that was on screen, so a dialog left open cannot approve a later revision. */
function click({ ts }: Posted, { action_id: actionId = '', value, confirm }: Button) {
  const go = () => act({ act: 'click', ts, actionId, value });
  if (confirm) confirmFirst(confirm, go);
  else go();
}

function choose(nextUser: string, nextTab: string) {
  [user, tab] = [nextUser, nextTab];
  document.body.dataset.tab = tab;
  if (tab === 'home') act({ act: 'home' });
  if (lastSnapshot) draw(lastSnapshot);
}

const toggle = (label: string, isOn: boolean, onclick: () => void, className = '') =>
  h('button', { type: 'button', className, ariaPressed: String(isOn), onclick }, label);

function suggest(text: string) {
  input.value = text;
  if (text) input.focus();
  else act({ act: 'type', text });
}

async function triggerEvent({ id, outcome }: Snapshot['externalEvents'][number]) {
  if (await act({ act: 'trigger', id })) element('happened').textContent = outcome;
}

function draw(snapshot: Snapshot) {
  const { people, names, examples, externalEvents, messages, homes, modals, groups, pools } = snapshot;
  user ||= people[0] ?? '';
  redraw(element('people'), user, () =>
    people.map((id) => toggle(`@${names[id]}`, id === user, () => choose(id, tab))),
  );
  redraw(element('tabs'), tab, () =>
    Object.entries(TABS).map(([id, label]) => toggle(label, id === tab, () => choose(user, id), id)),
  );
  redraw(element('examples'), examples, () =>
    examples.map(({ label, text }) => h('button', { type: 'button', onclick: () => suggest(text) }, label)),
  );
  redraw(element('external-events'), externalEvents, () =>
    externalEvents.map((one) => h('button', { type: 'button', onclick: () => triggerEvent(one) }, one.label)),
  );
  redraw(
    element('home'),
    homes[user] ?? null,
    () => homes[user]?.blocks.map((block) => drawBlock(block, { names })) ?? [],
  );
  redraw(element('groups'), [groups, pools], () =>
    drawGroups(groups, pools, ({ arn }, by) => act({ act: 'nudge', arn, by })),
  );
  showModal(modals[user], names, act);

  const channel = element('channel');
  const wasAtEnd = channel.scrollHeight - channel.scrollTop - channel.clientHeight < 40;
  const isRedrawn = redraw(channel, [user, messages], () => drawChannel(snapshot, user, click));
  const latest = channel.lastElementChild;
  if (!latest || !channel.checkVisibility()) return;
  const isPastHeadline = latest.getBoundingClientRect().top < channel.getBoundingClientRect().top - 1;
  if (latest.id !== latestSeen) showLatest(channel);
  else if (isRedrawn && wasAtEnd && isPastHeadline) channel.scrollTop = channel.scrollHeight;
  else if (isRedrawn && wasAtEnd) showLatest(channel);
  latestSeen = latest.id;

  // Slack would notify the user of a thread reply with buttons. Here it may be far up the channel, so scroll to it.
  const offer = messages.findLast(({ threadTs, blocks }) => threadTs && blocks.some(({ type }) => type === 'actions'));
  if (!offer || offer.ts <= (offerSeen ?? '')) return;
  offerSeen = offer.ts;
  document.getElementById(idOf(offer))?.scrollIntoView({ block: 'nearest' });
}

async function poll() {
  const snapshot: Snapshot | undefined = await fetch('snapshot').then(
    (response) => response.json(),
    () => undefined,
  );
  element('stopped').hidden = snapshot !== undefined;
  setTimeout(poll, POLL_MS);
  lastSnapshot = snapshot ?? lastSnapshot;
  if (snapshot) draw(snapshot);
}

element('composer').onsubmit = async (event) => {
  event.preventDefault();
  const text = input.value;
  if (!text.trim()) return;
  input.value = '';
  if (!(await act({ act: 'type', text }))) input.value ||= text;
};
// A link in the App Home leads to a card in the channel.
element('home').addEventListener('click', ({ target }) => {
  if (!(target instanceof HTMLAnchorElement)) return;
  latestSeen = element('channel').lastElementChild?.id;
  choose(user, 'channel');
});
// Ignore the second click of a double click. It would hit whatever the first put there, such as Undo or a dialog's Yes.
document.addEventListener(
  'click',
  (event) => {
    const button = event.target instanceof Element && event.target.closest('button');
    if (event.detail < 2 || !button || button.closest('.nudge')) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
poll();
