import { Decimal, defineProcess } from 'tidemark';

/** What a customer has spent, a minute after their last order. */
export default defineProcess<{ price: Decimal }, Decimal>({
  onEvent({ price }, context) {
    context.state = (context.state ?? new Decimal(0)).plus(price);
    context.setTimer(context.time + 60_000);
  },
  onTimer(context) {
    context.emit({ ...context.key, spent: context.state });
    context.state = undefined;
  },
});
