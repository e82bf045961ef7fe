package io.silt.internal.ingest.eventhubs;

import static io.silt.testing.Project.at;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.azure.messaging.eventhubs.EventData;
import com.azure.messaging.eventhubs.EventHubClientBuilder;
import com.azure.messaging.eventhubs.EventHubConsumerAsyncClient;
import com.azure.messaging.eventhubs.EventHubProducerClient;
import com.azure.messaging.eventhubs.models.EventPosition;
import com.azure.messaging.eventhubs.models.ReceiveOptions;
import com.azure.messaging.eventhubs.models.SendOptions;
import io.silt.internal.execution.Environment;
import io.silt.internal.ingest.HubContract;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.testing.Project;
import io.silt.testkit.FixtureHub;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.qpid.proton.amqp.Binary;
import org.apache.qpid.proton.amqp.messaging.AmqpSequence;
import org.apache.qpid.proton.amqp.messaging.AmqpValue;
import org.apache.qpid.proton.amqp.messaging.Section;
import org.apache.qpid.proton.message.Message;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(90)
class AzureHubTest extends HubContract {

    private final FixtureHub fixture = new FixtureHub("hub", 2);
    private final Environment connected = Environment.of(new Settings(Map.of("EventHub", fixture.connectionString())));

    @AfterEach
    void stop() {
        fixture.close();
    }

    @Override
    protected SourceSpec.FromHub spec() {
        return spec("$Default");
    }

    private static SourceSpec.FromHub spec(String group) {
        return new SourceSpec.FromEventHubs("hub", "EventHub", group, StartingPosition.End.EARLIEST, 1, true, null);
    }

    @Override
    protected String source(String options) {
        return "{eventHubs: {name: hub, " + options + "}}";
    }

    @Override
    protected Hub connect() {
        return hub("$Default");
    }

    private Hub hub(String group) {
        return connected.hubs().apply(spec(group)).orElseThrow();
    }

    @Override
    protected void append(int partition, int firstMinute, List<String> bodies) {
        for (int i = 0; i < bodies.size(); i++) {
            fixture.append(partition, at(firstMinute + i), bodies.get(i).getBytes(UTF_8));
        }
    }

    @Override
    protected void expireBefore(int partition, long sequence) {
        fixture.expireBefore(partition, sequence);
    }

    @Override
    protected void punchHole(int partition, long sequence) {
        fixture.punchHole(partition, sequence);
    }

    @Override
    protected void addThirdPartition() {
        fixture.addPartition();
    }

    @Override
    protected void recreate(Instant time) {
        fixture.recreate(time);
    }

    private EventHubClientBuilder sdk() {
        return new EventHubClientBuilder().connectionString(fixture.connectionString(), "hub");
    }

    private void send(int partition, String bodies) {
        try (EventHubProducerClient producer = sdk().buildProducerClient()) {
            producer.send(
                    bodies.chars()
                            .mapToObj(body -> new EventData(Character.toString(body)))
                            .toList(),
                    new SendOptions().setPartitionId(String.valueOf(partition)));
        }
    }

    @Test
    void whatAProducerSentLandsOnceInCappedBatches() {
        Project project = project("maxEventsPerTrigger: 2");
        send(0, "abcde");
        send(1, "f");
        assertThat(landed(project)).isEqualTo("abcdef");
        assertThat(project.delta("bronze").log().latest().files()).hasSize(3);
        fixture.addPartition();
        send(2, "gh");
        send(0, "i");
        assertThat(landed(project)).isEqualTo("abcdefghi");
        assertThat(landed(project)).isEqualTo("abcdefghi");
    }

    @Test
    void latestLeavesOutWhatWasThere() {
        Project project = project("startingPosition: latest");
        Instant now = project.clock.instant();
        fixture.append(0, now.minusMillis(1), "a".getBytes(UTF_8));
        assertThat(landed(project)).isEmpty();
        fixture.append(0, now.plusSeconds(60), "b".getBytes(UTF_8));
        assertThat(landed(project)).isEqualTo("b");
    }

    @Test
    void anEventKeepsItsKeyAndItsPropertiesAsText() {
        EventData event = new EventData(new byte[0]).setMessageId("m").setContentType("text/plain");
        event.getRawAmqpMessage().getProperties().setContentEncoding("utf-8");
        event.getRawAmqpMessage().getMessageAnnotations().put(HubEvent.PUBLISHER, "pump");
        event.getProperties().put("big", 9007199254740993L);
        event.getProperties().put("bytes", new Binary(new byte[] {1, 2}));
        event.getProperties().put("float", 0.1f);
        event.getProperties().put("none", null);
        event.getProperties().put("time", Date.from(at(0).plusMillis(250)));
        try (EventHubProducerClient producer = sdk().buildProducerClient()) {
            producer.send(List.of(event), new SendOptions().setPartitionKey("key"));
        }
        Project project = project("").run();
        assertThat(project.rows("bronze", "octet_length(body), \"offset\", publisher, partitionKey"))
                .containsExactly("0 0 pump key");
        assertThat(project.rows("bronze", "to_json(map_from_entries(list_sort(map_entries(properties))))::VARCHAR"))
                .containsExactly("""
                        {"big":"9007199254740993","bytes":"AQI=","float":"0.1","none":null,"time":"2026-03-01T10:00:00.25Z"}""");
        assertThat(project.rows("bronze", "to_json(systemProperties)::VARCHAR")).containsExactly("""
                {"message-id":"m","content-type":"text/plain","content-encoding":"utf-8"}""");
    }

    @Test
    void valueAndSequenceBodiesAreKept() {
        Stream.<Section>of(
                        new AmqpValue("a"),
                        new AmqpValue(new Binary("b".getBytes(UTF_8))),
                        new AmqpValue(Map.of("c", List.of(1, true))),
                        new AmqpSequence(List.of("d", 2.5)),
                        new AmqpValue(null),
                        null)
                .forEach(body -> {
                    Message message = Message.Factory.create();
                    message.setBody(body);
                    fixture.appendMessage(0, at(0), message);
                });
        assertThat(project("").run().rows("bronze", "sequenceNumber, body"))
                .containsExactly("0 a", "1 b", "2 {\"c\":[1,true]}", "3 [\"d\",2.5]", "4 ", "5 ");
    }

    @Test
    void theTriggersGroupAdmitsNoOtherReader() throws InterruptedException {
        append(0, 0, "a");
        Hub.Range range = new Hub.Range(0, null, 0, 1, 1000);
        CountDownLatch reading = new CountDownLatch(1);
        try (EventHubConsumerAsyncClient trigger = sdk().consumerGroup("taken").buildAsyncConsumerClient();
                Hub sameGroup = hub("taken");
                Hub otherGroup = hub("free")) {
            trigger.receiveFromPartition("0", EventPosition.earliest(), new ReceiveOptions().setOwnerLevel(0L))
                    .subscribe(event -> reading.countDown());
            reading.await();
            assertThatThrownBy(() -> sameGroup.read("0", range))
                    .hasMessageContaining("hold the consumer group 'taken'. Set 'consumerGroup'");
            assertThat(otherGroup.read("0", range)).hasSize(1);
        }
    }
}
