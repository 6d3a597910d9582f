import type { RowOf } from 'tidemark';
import { connect } from 'tidemark/client';
import { createFireHandler } from 'tidemark/lambda';
import { testFlow } from 'tidemark/testing';
import type shop from './examples/typed/flow.js';

export const used = [connect, createFireHandler, testFlow];

type Sales = RowOf<typeof shop, 'sales'>;
export const product = (row: Sales): string => row.product;
// @ts-expect-error Rows have only the fields that the flow gives them.
export const typo = (row: Sales): unknown => row.prodcut;
