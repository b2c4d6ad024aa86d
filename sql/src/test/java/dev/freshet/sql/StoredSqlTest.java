package dev.freshet.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredSqlTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "create source a type = postgres url = 'postgresql://u:hunter2@h/db' tables = (t);",
        "create or replace source a url = $$mysql://u:p@ss/hunter2?@h:1/db$$",
        "create source a url = 'postgresql://u:it''s hunter2@${HOST}/db?sslpassword=hunter2'",
        "create source a url = 'postgresql://h:5432/db?user=u&password=x@hunter2&sslmode=require'",
        "create source a url = 'postgresql://u:a?password=hunter2@h/db'",
        "create source a url = 'postgresql://u:${A}hunter2@h/db'",
        "create source a url = 'x://u:hunter2@a'; alter source a set url = 'x://u:hunter22@b'",
        "create source k type = kafka registry_password = 'hunter2' registry_token = 'hunter2'",
        "create source k properties = ('ssl.key.password' = 'hunter2', 'ssl.keystore.key' = 'hunter2')",
        "create source k properties = ('sasl.jaas.config' = 'M required a=\"${A}\" password=\"hunter2\";')",
        "create source k properties = ('sasl.jaas.config' = 'M required password=hunter2;')",
        "create stage s credentials = (aws_secret_key = 'hunter2')"
      })
  void aSecretIsNotStoredAndComesBackFromTheFolder(String sql) {
    List<SqlFile> written = files(sql);
    List<SqlFile> stored = StoredSql.withoutSecrets(written);

    assertThat(stored.get(0).text()).doesNotContain("hunter2");
    assertThat(StoredSql.withoutSecrets(stored)).isEqualTo(stored);
    assertThat(StoredSql.withSecrets(stored, () -> written)).isEqualTo(written);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "create source a type = postgres url = '${URL}' tables = (t);",
        "create source a url = 'postgresql://u:${PASSWORD}@h:5432/db?sslmode=require'",
        "create source k properties = ('sasl.jaas.config' = 'M required password=\"${P}\";')",
        "create view source as select * from t where token = 'abc' and url = 'http://a:b@c'"
      })
  void anythingElseIsStoredAsWrittenAndNeedsNoFolder(String sql) {
    assertThat(StoredSql.withoutSecrets(files(sql))).isEqualTo(files(sql));
    assertThat(StoredSql.withSecrets(files(sql), List::of)).isEqualTo(files(sql));
  }

  @Test
  void aSecretInACommentIsGoneForGood() {
    String sql = "-- url = 'x://u:hunter2@h'\nselect 1 /* registry_password = 'hunter2' */";

    assertThat(StoredSql.withoutSecrets(files(sql)))
        .isEqualTo(files(sql.replace("hunter2", "xxxx")));
  }

  @Test
  void aFolderThatLacksTheSecretIsToldWhereItBelongs() {
    List<SqlFile> stored = StoredSql.withoutSecrets(files("\ncreate source a url = 'x://u:p@h'"));

    assertThatThrownBy(() -> StoredSql.withSecrets(stored, () -> files("select 1")))
        .hasMessageStartingWith("a.sql:2:30: A.URL spells out a secret.");
  }

  private static List<SqlFile> files(String sql) {
    return List.of(new SqlFile("a.sql", sql));
  }
}
