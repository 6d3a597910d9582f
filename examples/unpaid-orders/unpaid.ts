import { defineProcess } from 'tidemark';

const ONE_HOUR = 60 * 60_000;

type OrderEvent = { kind: 'placed'; order: string; amount: number } | { kind: 'paid'; order: string };

export default defineProcess<OrderEvent, { order: string; amount: number }>({
  // Events come in time order, so a payment follows its order even if it arrived first.
  onEvent(event, context) {
    if (event.kind === 'placed') {
      context.state = { order: event.order, amount: event.amount };
      context.setTimer(context.time + ONE_HOUR);
    } else {
      context.state = undefined;
      context.clearTimer();
    }
  },
  onTimer(context) {
    if (context.state) context.emit(context.state);
    context.state = undefined;
  },
});
