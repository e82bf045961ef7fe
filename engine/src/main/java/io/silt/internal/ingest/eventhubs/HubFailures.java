package io.silt.internal.ingest.eventhubs;

import static java.util.Objects.requireNonNullElse;

import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.core.amqp.exception.AmqpException;
import com.azure.core.exception.ClientAuthenticationException;
import io.silt.SiltException;
import io.silt.internal.pipeline.source.SourceSpec;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Words the SDK's failures for the user, without secrets. */
final class HubFailures {
    private static final Pattern KEY = Pattern.compile("(?i)SharedAccessKey\\s*=\\s*([^;\\s]+)");
    private static final String SIGNATURE = "(?<=\\bsig=)[^&;\\s]+";

    private final SourceSpec.FromEventHubs spec;
    private final String setting;
    private final boolean usesIdentity;
    private final Pattern secrets;

    HubFailures(SourceSpec.FromEventHubs spec, String setting, @Nullable String connectionString) {
        this.spec = spec;
        this.setting = setting;
        this.usesIdentity = connectionString == null;
        this.secrets = Pattern.compile(KEY.matcher(requireNonNullElse(connectionString, ""))
                .results()
                .map(key -> Pattern.quote(key.group(1)))
                .reduce(SIGNATURE, (either, or) -> either + "|" + or));
    }

    /** The reason for which the hub refused, if it did. */
    static @Nullable AmqpErrorCondition condition(Throwable failure) {
        AmqpException refusal = ExceptionUtils.throwableOfType(failure, AmqpException.class);
        return refusal == null ? null : refusal.getErrorCondition();
    }

    static boolean isTimeout(Throwable failure) {
        return ExceptionUtils.indexOfType(failure, TimeoutException.class) >= 0;
    }

    /** {@code action} is as in "send to"; {@code role} is the one that an identity needs for it. */
    SiltException explain(String action, String role, Throwable failure) {
        String message = "Cannot %s the event hub '%s': %s. %s"
                .formatted(action, spec.name(), reason(failure), remedy(role, failure));
        boolean quotesSecret =
                secrets.matcher(ExceptionUtils.getStackTrace(failure)).find();
        return new SiltException(secrets.matcher(message).replaceAll("***"), quotesSecret ? null : failure);
    }

    private static String reason(Throwable failure) {
        if (isTimeout(failure)) {
            return "nothing came from it in time";
        }
        List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
        Throwable root = chain.get(chain.size() - 1);
        return requireNonNullElse(root.getMessage(), root.toString())
                .replaceFirst("(?s)[.\\s]*(, errorContext\\[.*)?$", "");
    }

    private String remedy(String role, Throwable failure) {
        AmqpErrorCondition condition = condition(failure);
        if (ExceptionUtils.indexOfType(failure, ClientAuthenticationException.class) >= 0) {
            return "Give the app a managed identity (%1$s__clientId picks one), sign in with 'az login', or set %1$s to a connection string."
                    .formatted(spec.connection());
        }
        if (condition == AmqpErrorCondition.UNAUTHORIZED_ACCESS) {
            return usesIdentity
                    ? "Give the identity the role 'Azure Event Hubs Data " + role + "'."
                    : "Check the key in " + setting + ", and the rights of its policy.";
        }
        if (condition == AmqpErrorCondition.NOT_FOUND) {
            return "Check the hub's name, the consumer group '%s' and %s.".formatted(spec.consumerGroup(), setting);
        }
        if (condition == AmqpErrorCondition.LINK_STOLEN || condition == AmqpErrorCondition.RESOURCE_LIMIT_EXCEEDED) {
            return "Other readers, such as the trigger, hold the consumer group '%s'. Set 'consumerGroup' to one that only Silt reads."
                    .formatted(spec.consumerGroup());
        }
        return "Check " + setting + ", and that the network lets AMQP (port 5671) through.";
    }
}
