<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.silt</groupId>
    <artifactId>silt-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>silt-examples</artifactId>
  <description>A program, a transform and a function app written against the Java API.</description>

  <dependencies>
    <dependency>
      <groupId>io.silt</groupId>
      <artifactId>silt-engine</artifactId>
    </dependency>
    <dependency>
      <groupId>com.microsoft.azure.functions</groupId>
      <artifactId>azure-functions-java-library</artifactId>
    </dependency>
    <dependency>
      <groupId>io.silt</groupId>
      <artifactId>silt-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
