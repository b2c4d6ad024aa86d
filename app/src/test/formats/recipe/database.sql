-- The source as the first snapshot finds it.
create table customers (id int primary key, name text);
create table orders (id int primary key, customer int, amount int, at timestamp);
insert into customers values (1, 'Ann'), (2, 'Bo'), (3, 'Cy');
insert into orders values
  (1, 1, 10, '2026-01-01'), (2, 1, 30, '2026-01-02'), (3, 2, 0, '2026-01-03'), (4, 2, 5, '2026-01-04');
