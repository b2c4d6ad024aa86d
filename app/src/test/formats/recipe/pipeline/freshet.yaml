name: formats
partitions: 2
http: {port: 0}
