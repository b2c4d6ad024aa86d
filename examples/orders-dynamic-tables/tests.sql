-- A negative amount keeps the warehouse as it was, until a later version of the order mends it.
CREATE TEST amounts_are_positive ON_FAILURE = HOLD ON TABLE orders CHECK (amount >= 0);

CREATE TEST one_row_per_order ON TABLE orders UNIQUE (order_id);
