name: shop
partitions: 12
http: {host: 0.0.0.0, port: 8480, token: "${FRESHET_TOKEN}", advertise: "http://${POD_IP}:8480"}
workers: {memory: "${STATE_MEMORY}", threads: 2, standbys: 1}
kafka:
  bootstrap.servers: kafka:9093
  security.protocol: SASL_SSL
  sasl.mechanism: SCRAM-SHA-512
  sasl.jaas.config: >-
    org.apache.kafka.common.security.scram.ScramLoginModule required
    username="freshet" password="${KAFKA_PASSWORD}";
schema-registry:
  url: http://schema-registry:8081
warehouse:
  type: snowflake
  account: myorg-myaccount
  user: FRESHET
  private-key-file: /etc/freshet/snowflake/key.p8
  role: FRESHET
  database: ANALYTICS
  warehouse: ETL_XS
alerts: {webhook: "${ALERT_URL}"}
