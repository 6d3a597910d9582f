// Generators of input lines. Each takes the event's number and a seeded `random`.
export const START = Date.parse('2026-01-01T00:00Z');

const CHANNELS = ['web', 'android', 'ios', 'partner-api'];
const COUNTRIES = ['US', 'DE', 'IN', 'BR', 'JP', 'FR', 'GB', 'NG'];
const TITLES = ['12" "vinyl"', 'C:\\Users\\shared', 'Größe\tXL', '東京\nタワー', 'rocket 🚀'];
const WORDS = 'a well kept item with its box and papers, sent the day after payment ';

export const skewed = (random, n) => Math.floor(random() ** 2 * n);

/** 10,000 events a second, up to 4 s out of order. */
const timeOf = (i, random) => START + Math.floor(i / 10 - random() ** 4 * 4000);

function bidFields(id, random) {
  const auction = skewed(random, 1000);
  return {
    id,
    ts: timeOf(id, random),
    auction,
    bidder: Math.floor(id / 200) + skewed(random, 5000),
    price: skewed(random, 1e6),
    channel: CHANNELS[skewed(random, 4)],
    url: `https://example.com/item/${auction}`,
  };
}

export const bid = (id, random) => JSON.stringify(bidFields(id, random));

export const spacedBid = (id, random) => JSON.stringify(bidFields(id, random), null, 1).replace(/\n */g, ' ');

export const csvBid = (id, random) => Object.values(bidFields(id, random)).join(',');

export function shuffledBid(id, random) {
  const fields = Object.entries(bidFields(id, random)).map((field) => ({ field, place: random() }));
  return JSON.stringify(Object.fromEntries(fields.sort((a, b) => a.place - b.place).map(({ field }) => field)));
}

export function sparseBid(id, random) {
  const { ts, auction, bidder, price, channel, url } = bidFields(id, random);
  const sometimes = (share, value) => (random() < share ? value : undefined);
  return JSON.stringify({
    id,
    coupon: sometimes(0.2, 'SPRING'),
    ts,
    bidder: sometimes(0.7, bidder),
    auction,
    price: sometimes(0.9, random() < 0.05 ? null : price),
    channel: sometimes(0.5, channel),
    url,
  });
}

/** Escaped as Python and PHP write JSON: slashes, and everything outside ASCII. */
export function escapedBid(id, random) {
  const fields = bidFields(id, random);
  return JSON.stringify({ ...fields, title: `${TITLES[fields.auction % TITLES.length]} ${fields.auction}` })
    .replaceAll('/', '\\/')
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const floatBid = (id, random) => JSON.stringify({ ...bidFields(id, random), price: random() * 1000 });

export function largeBid(id, random) {
  const items = Array.from({ length: 6 }, () => ({ sku: `sku-${skewed(random, 1e5)}`, quantity: skewed(random, 9) }));
  return JSON.stringify({ description: WORDS.repeat(10), ...bidFields(id, random), items });
}

/** Two seconds apart, from two days before Europe's clocks go forward. */
export const slowBid = (id, random) =>
  JSON.stringify({ ...bidFields(id, random), ts: Date.parse('2026-03-27T00:00Z') + id * 2000 });

/** Every tenth line repeats an earlier one, as a producer's retry would. */
export function resentBid(i, random, earlier) {
  return i % 10 === 9 ? earlier.at(-1 - skewed(random, Math.min(earlier.length, 500))) : bid(i, random);
}

/** One in twenty is a click on an advert shown just before. */
export function advert(i, random) {
  const [kind, id] = i % 20 === 19 ? ['click', i - 1 - skewed(random, 2000)] : ['view', i];
  return JSON.stringify({ id, ts: timeOf(i, random), kind, campaign: skewed(random, 1000) });
}

export function click(i, random) {
  return JSON.stringify({
    happened: new Date(timeOf(i, random)).toISOString(),
    visitor: { id: `u-${skewed(random, 50_000)}`, country: COUNTRIES[skewed(random, 8)] },
    page: `/products/${skewed(random, 200)}`,
    status: random() < 0.05 ? 503 : 200,
    latency: skewed(random, 90_000) / 100,
    agent: 'Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0',
    tags: ['organic', 'returning'],
  });
}
