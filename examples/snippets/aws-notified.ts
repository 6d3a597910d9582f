import type { RowNotification } from 'tidemark/lambda';

type Sales = { product: string; total: number };

export async function handler({ detail }: { detail: RowNotification<Sales> }): Promise<void> {
  if (detail.output !== 'sales' || detail.firedBy !== 'watermark' || !detail.row) return;
  // The same change can come twice, with the same id.
  console.log(detail.id, detail.row.product, detail.row.total);
}
