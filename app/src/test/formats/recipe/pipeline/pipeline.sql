-- Every kind of operator that keeps state, and two kinds of source.
CREATE SOURCE pg TYPE = POSTGRES URL = '${PG_URL}' TABLES = (public.customers, public.orders);

CREATE TABLE readings (id NUMBER, level NUMBER(8,2));
CREATE STAGE landing URL = 'file://./landing';
COPY INTO readings FROM @landing FILE_FORMAT = (TYPE = CSV);

CREATE DYNAMIC TABLE totals TARGET_LAG = '1 second' AS
  SELECT c.name, SUM(o.amount) AS total, MAX(o.amount) AS largest, COUNT(DISTINCT o.amount) AS kinds
  FROM customers c LEFT JOIN orders o ON o.customer = c.id GROUP BY 1;
CREATE DYNAMIC TABLE smallest TARGET_LAG = '1 second' AS
  SELECT c.name, MIN(o.amount) AS amount FROM orders o JOIN customers c ON c.id = o.customer GROUP BY 1;
CREATE DYNAMIC TABLE spent TARGET_LAG = '1 second' AS
  SELECT c.name, SUM(o.amount) AS total, COUNT(*) AS orders
  FROM orders o JOIN customers c ON c.id = o.customer GROUP BY 1;
CREATE DYNAMIC TABLE latest TARGET_LAG = '1 second' AS
  SELECT customer, id FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer ORDER BY at DESC) = 1;
CREATE DYNAMIC TABLE running TARGET_LAG = '1 second' AS
  SELECT id, SUM(amount) OVER (PARTITION BY customer ORDER BY id) AS so_far FROM orders;
CREATE DYNAMIC TABLE recent TARGET_LAG = '1 minute' AS
  SELECT id FROM orders WHERE at > DATEADD(year, -500, CURRENT_TIMESTAMP());
CREATE DYNAMIC TABLE shares TARGET_LAG = '1 second' AS SELECT id, 60 / amount AS share FROM orders;
CREATE HISTORY TABLE names ON TABLE customers;
CREATE TEST positive ON TABLE orders CHECK (amount >= 0);

CREATE STREAM unconsumed ON TABLE readings;
CREATE STREAM unread ON TABLE customers;
CREATE TABLE audit (id NUMBER, action VARCHAR);
CREATE TASK record AS INSERT INTO audit SELECT id, METADATA$ACTION FROM unread;
