-- What changes after the task's first run, under the release that writes the fixture.
update customers set name = 'Anna' where id = 1;
insert into orders values (5, 1, 10, '2026-01-05'), (6, 1, 60, '2026-01-06');
