package io.silt.internal.ingest.kafka;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubOutageException;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.util.Secrets;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Turns the client's failures into errors with a remedy. They carry no cause, whose text could quote a secret. */
final class KafkaFailures {
    private static final Pattern SECRET_PROPERTY = Pattern.compile("(?i)password|secret|jaas|token$|credential|key$");
    private static final Pattern JAAS_SYNTAX =
            Pattern.compile("^\\s*[\\w.]+LoginModule\\s+required|\\b(username|password)\\s*=");
    // The JAAS parser quotes single tokens of what it cannot read, so a secret is hidden word by word.
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]+");

    private final SourceSpec.FromKafka spec;
    private final Set<String> secretWords;

    KafkaFailures(SourceSpec.FromKafka spec) {
        this.spec = spec;
        this.secretWords = spec.connection().properties().entrySet().stream()
                .filter(property -> SECRET_PROPERTY.matcher(property.getKey()).find())
                .flatMap(property -> WORD.matcher(
                                JAAS_SYNTAX.matcher(property.getValue()).replaceAll(" "))
                        .results())
                .map(MatchResult::group)
                .collect(toSet());
    }

    SiltException explain(Throwable failure) {
        List<Throwable> chain = Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(10)
                .toList();
        String problem = "Silt cannot read %s at %s: %s. "
                .formatted(
                        spec.title(),
                        spec.connection().bootstrapServers(),
                        redact(chain.stream()
                                .map(cause -> Objects.toString(
                                        cause.getMessage(), cause.getClass().getSimpleName()))
                                .map(message -> message.replaceFirst("\\.$", ""))
                                .distinct()
                                .collect(joining(": "))));
        if (chain.stream().anyMatch(UnknownTopicOrPartitionException.class::isInstance)) {
            return new SiltException(problem + "Check 'topic', or create it: Silt never does.");
        }
        if (chain.stream().anyMatch(AuthenticationException.class::isInstance)) {
            return new SiltException(problem + "Check the credentials and the trusted certificates in 'properties'.");
        }
        if (chain.stream().anyMatch(AuthorizationException.class::isInstance)) {
            return new SiltException(problem + "Grant Read and Describe on the topic.");
        }
        // A broker's name can vanish from DNS while it restarts.
        if (failure instanceof RetriableException || problem.contains("No resolvable bootstrap urls")) {
            return new HubOutageException(
                    problem + "Check that the brokers are up, and 'bootstrapServers' and 'security.protocol'.");
        }
        return new SiltException(problem + "Check 'properties'.");
    }

    private String redact(String text) {
        return Secrets.redact(
                WORD.matcher(text).replaceAll(word -> secretWords.contains(word.group()) ? "***" : word.group()));
    }
}
