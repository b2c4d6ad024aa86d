-- Put your own pipeline here, and run `freshet lock` beside it so that CI can check it.
CREATE SOURCE shop TYPE = POSTGRES
  URL = '${SHOP_URL}'
  TABLES = (public.orders);

CREATE DYNAMIC TABLE orders_by_status TARGET_LAG = '1 minute' AS
  SELECT status, COUNT(*) AS orders, SUM(total) AS revenue
  FROM orders
  GROUP BY status;
