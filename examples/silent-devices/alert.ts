import { defineProcess } from 'tidemark';

const FIVE_MINUTES = 5 * 60_000;

export default defineProcess<{ device: string }, { lastSeen: number }>({
  onEvent(_heartbeat, context) {
    context.state = { lastSeen: context.time };
    context.setTimer(context.time + FIVE_MINUTES); // replaces the previous timer
  },
  onTimer(context) {
    if (!context.state) return;
    context.emit({ device: context.key.device, silentSince: new Date(context.state.lastSeen).toISOString() });
    context.state = undefined;
  },
});
