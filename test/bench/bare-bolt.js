// The baseline for acknowledgements: a Bolt app that does nothing else.
import { App } from '@slack/bolt';

const app = new App({
  signingSecret: process.env.SLACK_SIGNING_SECRET,
  authorize: async () => ({ botToken: 'unused' }),
});
app.command('/nodegroup', ({ ack }) => ack());
const server = await app.start({ host: '127.0.0.1', port: 0 });
console.log(JSON.stringify(server.address()));
