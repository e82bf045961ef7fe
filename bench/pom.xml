<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.silt</groupId>
    <artifactId>silt-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>silt-bench</artifactId>
  <description>Runs Silt and its peers side by side. Each runs on its own class path, which bench/run puts together.</description>

  <dependencies>
    <dependency>
      <groupId>io.silt</groupId>
      <artifactId>silt-spark</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.silt</groupId>
      <artifactId>silt-testkit</artifactId>
      <scope>compile</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <!-- For the stand-in worker. The real one brings these along. -->
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeGroupIds>com.microsoft.azure.functions</includeGroupIds>
              <outputDirectory>${project.build.directory}/worker</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
