package dev.freshet.benchmarks;

/** A task that keeps a copy of {@link Orders} by MERGE from a stream. */
final class Mirror {
  static final String TASK = "mirror_orders";

  /** The task is triggered by its stream, once it is resumed. */
  static final String SQL =
      """
      create table mirror (id number, customer_id number, amount number(12,2), status varchar,
        ordered_at timestamp_ntz(6), note varchar);
      create stream changes on table orders;
      create task mirror_orders when system$stream_has_data('changes') as
        merge into mirror m
        using (select * from changes where not (metadata$action = 'DELETE' and metadata$isupdate)) c
        on m.id = c.id
        when matched and c.metadata$action = 'DELETE' then delete
        when matched then update set amount = c.amount, status = c.status
        when not matched and c.metadata$action = 'INSERT' then
          insert values (c.id, c.customer_id, c.amount, c.status, c.ordered_at, c.note);
      """;

  static final String RESUME = "alter task mirror_orders resume;";

  private Mirror() {}

  /** Only the copy is published, so that the warehouse's work is the task's. */
  static String source(Database database) {
    return database.source("public.orders", "publish = false");
  }

  static void check(Product product, Database database) throws Exception {
    product.expect(
        "select count(*), sum(amount) from mirror",
        database.numbers("select count(*), sum(amount) from orders"));
  }
}
