// The page's state, and its polling of the sandbox.
import type { Button } from '@slack/types';
import { drawBlock } from './blocks.ts';
import { drawChannel } from './channel.ts';
import { confirmFirst, showModal } from './dialogs.ts';
import { byId, h, redraw } from './dom.ts';
import { drawGroups } from './groups.ts';
import type { Deed, Posted, Snapshot } from './protocol.ts';

const POLL_MS = 250;
const TABS = { channel: '# incident', home: 'App Home', groups: 'Live sizes' };

const element = (id: string) => byId(id, HTMLElement);
const input = byId('text', HTMLInputElement);
let user = '';
let tab = 'channel';

async function act(deed: Deed) {
  const headers = { 'content-type': 'application/json' };
  // If the demo has stopped, the poll says so.
  await fetch('deed', { method: 'POST', headers, body: JSON.stringify({ user, deed }) }).catch(() => {});
}

function click({ ts }: Posted, { action_id: actionId = '', confirm }: Button) {
  const go = () => act({ act: 'click', ts, actionId });
  if (confirm) confirmFirst(confirm, go);
  else go();
}

function choose(nextUser: string, nextTab: string) {
  [user, tab] = [nextUser, nextTab];
  document.body.dataset.tab = tab;
  if (tab === 'home') act({ act: 'home' });
}

const toggle = (label: string, isOn: boolean, onclick: () => void, className = '') =>
  h('button', { type: 'button', className, ariaPressed: String(isOn), onclick }, label);

function suggest(text: string) {
  input.value = text;
  if (text) input.focus();
  else act({ act: 'type', text });
}

function draw(snapshot: Snapshot) {
  const { people, names, examples, messages, homes, modals, groups } = snapshot;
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
  redraw(
    element('home'),
    homes[user] ?? null,
    () => homes[user]?.blocks.map((block) => drawBlock(block, { names })) ?? [],
  );
  redraw(element('groups'), groups, () => drawGroups(groups, ({ arn }, by) => act({ act: 'nudge', arn, by })));
  showModal(modals[user], names, act);

  const channel = element('channel');
  const before = channel.childElementCount;
  const wasAtEnd = channel.scrollHeight - channel.scrollTop - channel.clientHeight < 40;
  const isNew = redraw(channel, [user, messages], () => drawChannel(snapshot, user, click));
  if (isNew && (wasAtEnd || channel.childElementCount > before)) channel.scrollTop = channel.scrollHeight;
}

async function poll() {
  const snapshot: Snapshot | undefined = await fetch('snapshot').then(
    (response) => response.json(),
    () => undefined,
  );
  element('stopped').hidden = snapshot !== undefined;
  setTimeout(poll, POLL_MS);
  if (snapshot) draw(snapshot);
}

element('composer').onsubmit = (event) => {
  event.preventDefault();
  act({ act: 'type', text: input.value });
  input.value = '';
};
// A link in the App Home leads to a card in the channel.
element('home').addEventListener(
  'click',
  ({ target }) => target instanceof HTMLAnchorElement && choose(user, 'channel'),
);
poll();
