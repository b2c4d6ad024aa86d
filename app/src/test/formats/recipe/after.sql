-- What changes under the release that opens it. Each statement undoes something that is stored.
delete from orders where id in (1, 6);
update orders set amount = 6 where id = 3;
update customers set name = 'Bob' where id = 2;
delete from customers where id = 3;
