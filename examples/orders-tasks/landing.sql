-- Each line of a file is one version of an order. Versions may arrive late, or twice.
CREATE TABLE order_versions (
  order_id NUMBER NOT NULL,
  placed_on DATE NOT NULL,
  status VARCHAR NOT NULL,
  amount NUMBER(12,2) NOT NULL,
  changed_at TIMESTAMP_NTZ NOT NULL
);

CREATE STAGE landing URL = 'file://./landing';
COPY INTO order_versions FROM @landing FILE_FORMAT = (TYPE = CSV SKIP_HEADER = 1) PATTERN = '.*\.csv';
