export const STATE_LOSS = `
-- Has a row while this file stands in for one that was lost, and the user has not yet confirmed what it should hold.
CREATE TABLE unconfirmed_loss (
  last_capture_at TEXT
) STRICT;
`;
