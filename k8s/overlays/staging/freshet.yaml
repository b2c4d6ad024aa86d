name: shop_staging
partitions: 2
http: {host: 0.0.0.0, port: 8480, token: "${FRESHET_TOKEN}", advertise: "http://${POD_IP}:8480"}
workers: {memory: "${STATE_MEMORY}"}
retention: {changes: 7d, tables: 3d}
kafka: {bootstrap.servers: "kafka:9092"}
warehouse:
  type: snowflake
  account: myorg-myaccount
  user: FRESHET_STAGING
  private-key-file: /etc/freshet/snowflake/key.p8
  role: FRESHET_STAGING
  database: STAGING
  warehouse: ETL_XS
