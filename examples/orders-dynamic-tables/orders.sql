-- The pipeline of ../orders-tasks, written with dynamic tables.

-- The latest version of each order.
CREATE DYNAMIC TABLE orders TARGET_LAG = DOWNSTREAM AS
  SELECT * FROM order_versions
  QUALIFY ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY changed_at DESC) = 1;

-- Paid orders by day.
CREATE DYNAMIC TABLE daily_revenue TARGET_LAG = '1 second' AS
  SELECT placed_on AS day, COUNT(*) AS orders, SUM(amount) AS revenue
  FROM orders
  WHERE status = 'paid'
  GROUP BY day;
