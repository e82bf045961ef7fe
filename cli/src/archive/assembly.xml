<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats>
    <format>zip</format>
  </formats>
  <files>
    <file>
      <source>src/archive/bin/silt</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
      <lineEnding>unix</lineEnding>
    </file>
    <file>
      <source>src/archive/bin/silt.cmd</source>
      <outputDirectory>bin</outputDirectory>
      <lineEnding>dos</lineEnding>
    </file>
    <!-- Beside lib/, as its manifest expects. -->
    <file>
      <source>${project.build.directory}/silt.jar</source>
    </file>
    <file>
      <source>${project.build.directory}/silt.bash</source>
      <outputDirectory>completion</outputDirectory>
      <lineEnding>unix</lineEnding>
    </file>
    <file>
      <source>../docs/pipeline.schema.json</source>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
    </dependencySet>
  </dependencySets>
</assembly>
