export * from './flow/api.ts';
