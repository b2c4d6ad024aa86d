-- The pipeline of ../orders-dynamic-tables, written with streams and tasks.

-- The latest version of each order.
CREATE TABLE orders LIKE order_versions;
CREATE STREAM new_versions ON TABLE order_versions APPEND_ONLY = TRUE;

CREATE TASK apply_versions
  OWNER = 'sales-data'
  WHEN SYSTEM$STREAM_HAS_DATA('new_versions')
AS
  MERGE INTO orders o
  USING (
    -- One run may bring several versions of an order, and a MERGE must meet each key once.
    SELECT order_id, placed_on, status, amount, changed_at
    FROM new_versions
    QUALIFY ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY changed_at DESC) = 1
  ) v
  ON o.order_id = v.order_id
  WHEN MATCHED AND v.changed_at > o.changed_at THEN UPDATE ALL BY NAME
  WHEN NOT MATCHED THEN INSERT ALL BY NAME;

-- Paid orders by day. An update is a DELETE of the old row and an INSERT of the new, so signed sums follow it.
CREATE TABLE daily_revenue (day DATE, orders NUMBER(18,0), revenue NUMBER(24,2));
CREATE STREAM order_changes ON TABLE orders;

CREATE TASK add_revenue
  OWNER = 'sales-data'
  AFTER apply_versions
AS
  MERGE INTO daily_revenue d
  USING (
    SELECT placed_on AS day, SUM(sign) AS orders, SUM(sign * amount) AS revenue
    FROM (SELECT *, IFF(METADATA$ACTION = 'INSERT', 1, -1) AS sign FROM order_changes)
    WHERE status = 'paid'
    GROUP BY day
  ) c
  ON d.day = c.day
  WHEN MATCHED AND d.orders + c.orders = 0 THEN DELETE
  WHEN MATCHED THEN UPDATE SET orders = d.orders + c.orders, revenue = d.revenue + c.revenue
  WHEN NOT MATCHED THEN INSERT ALL BY NAME;

ALTER TASK apply_versions RESUME;
ALTER TASK add_revenue RESUME;
