// The main job, played in the terminal and checked as it goes.
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { SECOND } from '../../core/duration.ts';
import { buttonsIn, type Hands } from '../slack/hands.ts';
import { transcribe } from '../slack/transcript.ts';
import { APPROVER, CHANNEL, ON_CALL, type World } from './world.ts';

const PATIENCE = 20 * SECOND;

async function until<T>(look: () => T | undefined | false): Promise<T | undefined> {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(25)) {
    const found = look();
    if (found) return found;
  }
  return undefined;
}

const narrate = (line: string) => console.log(`\n${process.stdout.isTTY ? styleText('bold', line) : line}`);

/** Returns what went wrong, if anything did. */
export async function playStory({ workspace, web }: World, hands: Hands): Promise<string | undefined> {
  const text = 'scale prod/web max=5';
  console.log('This is the real bot against a simulated Slack and AWS. Nothing leaves this machine.');
  narrate(`prod/web is at ${web.sizes} (min/desired/max). @on-call types: /nodegroup ${text}`);
  await hands.type(ON_CALL, CHANNEL, text);
  const card = await until(() => workspace.messages.find((message) => buttonsIn(message).length));
  if (!card) return 'no card was posted';
  const shown = () => transcribe(card, workspace.names);
  const show = () => console.log(shown().replace(/^/gm, '  │ '));
  show();

  web.autoscaleTo(4);
  narrate(
    `While the card waits, the autoscaler adds a node: ${web.sizes}. EKS still reports desired ${web.copy.desired}.`,
  );
  narrate('@approver clicks Approve.');
  await hands.click(APPROVER, card, 'approve');
  const isApplied = await until(() => shown().includes('Applied'));
  show();
  if (!isApplied) return 'the card never said that the change was through';
  if (web.sizes !== '2/4/5') return `prod/web ended at ${web.sizes}, not 2/4/5`;
  narrate(`AWS now has ${web.sizes}: the new max, and the autoscaler's node is still there.`);
  return undefined;
}
