package dev.freshet.connectors.kafka;

import static dev.freshet.schemas.source.KafkaSource.Format.DEBEZIUM_JSON;
import static dev.freshet.schemas.source.KafkaSource.Format.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.schemas.source.KafkaSource;
import dev.freshet.schemas.type.DataType;
import dev.freshet.schemas.type.Invalid;
import io.debezium.data.VariableScaleDecimal;
import io.debezium.time.IsoDate;
import io.debezium.time.IsoTime;
import io.debezium.time.IsoTimestamp;
import io.debezium.time.MicroTimestamp;
import io.debezium.time.NanoTime;
import io.debezium.time.NanoTimestamp;
import io.debezium.time.StructuredTimestamp;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

/** Decimals and times in each of Debezium's modes, as Kafka Connect's own converter writes them. */
class EncodingsTest {
  private static final DataType MONEY = DataType.number(8, 2);
  private static final LocalDateTime MOMENT = LocalDateTime.parse("2026-03-08T02:30:00.123");
  private static final Instant INSTANT = MOMENT.toInstant(ZoneOffset.UTC);
  private static final long MILLIS = INSTANT.toEpochMilli();
  private static final LocalDateTime EARLY = LocalDateTime.parse("1970-01-05T00:00");
  private static final long EARLY_MICROS = 345_600_000_000L;

  private static byte[] event(Schema type, Object value, boolean withSchema, String decimals) {
    Schema row = SchemaBuilder.struct().field("x", type).build();
    Schema envelope =
        SchemaBuilder.struct().field("after", row).field("op", Schema.STRING_SCHEMA).build();
    try (JsonConverter converter = new JsonConverter()) {
      converter.configure(Map.of("schemas.enable", withSchema, "decimal.format", decimals), false);
      return converter.fromConnectData(
          "meters",
          envelope,
          new Struct(envelope).put("after", new Struct(row).put("x", value)).put("op", "c"));
    }
  }

  private static Declared table(DataType type) {
    return new Declared(DEBEZIUM_JSON).column("X", type);
  }

  private static Object withSchema(Schema type, Object value, DataType column) {
    return new Reading(table(column)).row(event(type, value, true, "BASE64")).get(0);
  }

  private static void readsEitherWay(Schema type, Object value, DataType column, Object expected) {
    for (boolean withSchema : List.of(true, false)) {
      for (String decimals : List.of("BASE64", "NUMERIC")) {
        byte[] event = event(type, value, withSchema, decimals);
        assertThat(new Reading(table(column)).row(event).get(0))
            .as(new String(event, UTF_8))
            .isEqualTo(expected);
      }
    }
  }

  private static String bare(Object value) {
    return "{'op': 'c', 'after': {'x': " + value + "}}";
  }

  @Test
  void decimals() {
    BigDecimal amount = new BigDecimal("-12.30");
    readsEitherWay(Decimal.schema(2), amount, MONEY, amount);
    readsEitherWay(Schema.STRING_SCHEMA, "-12.3", MONEY, amount);
    readsEitherWay(Schema.FLOAT64_SCHEMA, -12.3, MONEY, amount);
    Schema variable = VariableScaleDecimal.schema();
    readsEitherWay(
        variable,
        VariableScaleDecimal.fromLogical(variable, new BigDecimal("-12.3")),
        MONEY,
        amount);
    assertThat(withSchema(Decimal.schema(1), new BigDecimal("-12.3"), MONEY)).isEqualTo(amount);
    assertThat(withSchema(Decimal.schema(2), amount, DataType.FLOAT)).isEqualTo(-12.3);
    assertThat(withSchema(Decimal.schema(3), new BigDecimal("0.001"), MONEY))
        .isInstanceOf(Invalid.class);
    assertThat(new Reading(table(MONEY)).error(bare("'NAN'"))).contains("not a number");
    readsEitherWay(Schema.FLOAT64_SCHEMA, Double.NaN, DataType.FLOAT, Double.NaN);
  }

  @Test
  void aTextThatCouldBeBase64IsReadAsItsColumnHasBeen() {
    Reading reading = new Reading(table(MONEY));
    assertThat(reading.row(bare("'1234'")).get(0)).hasToString("1234.00");
    assertThat(reading.error(bare("'oops'"))).contains("DECIMAL_ENCODING");
    assertThat(reading.row(bare("'BNI='")).get(0)).hasToString("12.34");
    assertThat(reading.restart().row(bare("'1234'")).get(0)).hasToString("-26588.24");

    Reading told = new Reading(table(MONEY).decimals(KafkaSource.Decimals.BASE64));
    assertThat(told.row(bare("'1234'")).get(0)).hasToString("-26588.24");
    assertThat(new Reading(table(MONEY).decimals(KafkaSource.Decimals.TEXT)).error(bare("'BNI='")))
        .contains("not a number");
  }

  @Test
  void theScaleOfBase64IsNeverAssumedInSilence() {
    Reading declared = new Reading(table(MONEY));
    assertThat(declared.remarks()).isEmpty();
    declared.row(bare("'BNI='"));
    assertThat(declared.restart().remarks())
        .singleElement()
        .asString()
        .contains(MONEY.toString(), "DECIMAL_ENCODING = BASE64");

    assertThat(new Reading(table(DataType.INTEGER)).error(bare("'BNI='")))
        .contains("does not say its scale");
    Reading told = new Reading(table(DataType.INTEGER).decimals(KafkaSource.Decimals.BASE64));
    assertThat(told.row(bare("'BNI='")).get(0)).hasToString("1234");
    assertThat(told.remarks()).isEmpty();
  }

  @Test
  void timestamps() {
    DataType ntz = DataType.TIMESTAMP_NTZ;
    readsEitherWay(io.debezium.time.Timestamp.schema(), MILLIS, ntz, MOMENT);
    readsEitherWay(MicroTimestamp.schema(), MILLIS * 1000, ntz, MOMENT);
    readsEitherWay(NanoTimestamp.schema(), MILLIS * 1_000_000 + 4, ntz, MOMENT.plusNanos(4));
    readsEitherWay(
        org.apache.kafka.connect.data.Timestamp.SCHEMA,
        java.util.Date.from(INSTANT),
        DataType.TIMESTAMP_LTZ,
        INSTANT);
    readsEitherWay(IsoTimestamp.schema(), IsoTimestamp.toIsoString(MOMENT, null), ntz, MOMENT);
    Schema structured = StructuredTimestamp.schema();
    readsEitherWay(structured, StructuredTimestamp.from(structured, MOMENT), ntz, MOMENT);
    assertThat(withSchema(MicroTimestamp.schema(), EARLY_MICROS, ntz)).isEqualTo(EARLY);
    assertThat(withSchema(NanoTimestamp.schema(), 9_223_372_036_825_200_000L, ntz))
        .isInstanceOf(Invalid.class);
  }

  @Test
  void datesAndTimes() {
    LocalDate day = LocalDate.parse("1970-01-05");
    readsEitherWay(io.debezium.time.Date.schema(), 4, DataType.DATE, day);
    readsEitherWay(IsoDate.schema(), IsoDate.toIsoString(day, null), DataType.DATE, day);
    LocalTime time = MOMENT.toLocalTime();
    readsEitherWay(io.debezium.time.Time.schema(), 9_000_123, DataType.TIME, time);
    readsEitherWay(NanoTime.schema(), time.toNanoOfDay(), DataType.TIME, time);
    readsEitherWay(IsoTime.schema(), IsoTime.toIsoString(time, false), DataType.TIME, time);
  }

  @Test
  void theUnitOfACountIsNeverGuessed() {
    Reading reading = new Reading(table(DataType.TIMESTAMP_NTZ));
    assertThat(reading.error(bare(EARLY_MICROS))).contains("Set TIME_UNIT");
    assertThat(reading.row(bare(MILLIS * 1000)).get(0)).isEqualTo(MOMENT);
    assertThat(reading.restart().row(bare(EARLY_MICROS)).get(0)).isEqualTo(EARLY);
    assertThat(reading.error(bare(MILLIS))).as("January 1970, or 2026").contains("Set TIME_UNIT");

    Reading told = new Reading(table(DataType.TIMESTAMP_NTZ).timeUnit(TimeUnit.MICROSECONDS));
    assertThat(told.row(bare(MILLIS)).get(0)).hasToString("1970-01-21T12:28:57.000123");
    Reading declared = new Reading(table(new DataType(DataType.Kind.TIMESTAMP_NTZ, 0, 6)));
    assertThat(declared.row(bare(EARLY_MICROS)).get(0)).isEqualTo(EARLY);
    Reading plain = new Reading(new Declared(JSON).column("X", DataType.TIMESTAMP_NTZ));
    assertThat(plain.row("{'x': " + MILLIS / 1000 + "}").get(0)).isEqualTo(MOMENT.withNano(0));
  }

  @Test
  void nestedValuesAreDecodedToo() {
    Schema amounts = SchemaBuilder.array(Decimal.schema(2)).build();
    assertThat(withSchema(amounts, List.of(new BigDecimal("12.34")), DataType.ARRAY))
        .hasToString("[12.34]");
    Schema days = SchemaBuilder.map(Schema.STRING_SCHEMA, io.debezium.time.Date.schema()).build();
    assertThat(withSchema(days, Map.of("a", 4), DataType.OBJECT))
        .hasToString("{\"a\":\"1970-01-05\"}");
  }

  @Test
  void eachRecordIsReadByItsOwnSchema() {
    Reading reading = new Reading(table(MONEY));
    for (int round = 0; round < 2; round++) {
      for (int scale = 0; scale <= 2; scale++) {
        BigDecimal amount = BigDecimal.valueOf(123, scale);
        assertThat(reading.row(event(Decimal.schema(scale), amount, true, "BASE64")).get(0))
            .isEqualTo(amount.setScale(2));
      }
    }
  }
}
