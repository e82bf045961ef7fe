<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.silt</groupId>
    <artifactId>silt-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>silt-testkit</artifactId>
  <description>Real servers, and a stand-in for the Functions host, for the tests of the other modules. Not shipped.</description>

  <dependencies>
    <dependency>
      <groupId>com.azure</groupId>
      <artifactId>azure-storage-blob</artifactId>
    </dependency>
    <dependency>
      <!-- For Proton-J, in the version that the engine gets through the SDK. -->
      <groupId>com.azure</groupId>
      <artifactId>azure-core-amqp</artifactId>
    </dependency>
    <dependency>
      <groupId>com.microsoft.azure.functions</groupId>
      <artifactId>azure-functions-java-library</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.version}</version>
    </dependency>
  </dependencies>
</project>
