name: formats
partitions: 2
http: {port: 0}
retention: {tables: forever}
