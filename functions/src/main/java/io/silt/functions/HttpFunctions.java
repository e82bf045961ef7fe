package io.silt.functions;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.microsoft.azure.functions.ExecutionContext;
import com.microsoft.azure.functions.HttpMethod;
import com.microsoft.azure.functions.HttpRequestMessage;
import com.microsoft.azure.functions.HttpResponseMessage;
import com.microsoft.azure.functions.HttpStatus;
import com.microsoft.azure.functions.annotation.AuthorizationLevel;
import com.microsoft.azure.functions.annotation.FunctionName;
import com.microsoft.azure.functions.annotation.HttpTrigger;
import io.silt.SiltException;
import io.silt.stream.Pipeline;
import io.silt.stream.TableStatus;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** The routes, all behind a function key. */
public final class HttpFunctions {
    // Azure's front end drops a request after 230 seconds.
    private static final Duration RUN_BUDGET = Duration.ofMinutes(3);
    private static final JsonMapper JSON = new JsonMapper();

    private record Answer(HttpStatus status, String contentType, String body) {
        Answer(HttpStatus status, JsonNode body) {
            this(status, "application/json", body.toString());
        }
    }

    private final Supplier<App> app;

    public HttpFunctions() {
        this(App::shared);
    }

    HttpFunctions(Supplier<App> app) {
        this.app = app;
    }

    /** Runs all that is there now through every table. 202 says that time ran out, and that another call goes on. */
    @FunctionName("run")
    public HttpResponseMessage run(
            @HttpTrigger(name = "request", methods = HttpMethod.POST, authLevel = AuthorizationLevel.FUNCTION)
                    HttpRequestMessage<Optional<String>> request,
            ExecutionContext context) {
        return answer(request, context, pipeline -> {
            boolean finished = pipeline.runAvailableNow(RUN_BUDGET);
            return new Answer(
                    finished ? HttpStatus.OK : HttpStatus.ACCEPTED,
                    JSON.createObjectNode().put("finished", finished));
        });
    }

    @FunctionName("status")
    public HttpResponseMessage status(
            @HttpTrigger(name = "request", methods = HttpMethod.GET, authLevel = AuthorizationLevel.FUNCTION)
                    HttpRequestMessage<Optional<String>> request,
            ExecutionContext context) {
        return answer(request, context, pipeline -> {
            ObjectNode body = JSON.createObjectNode();
            body.putArray("tables")
                    .addAll(pipeline.status().stream()
                            .map(HttpFunctions::withoutEventName)
                            .toList());
            return new Answer(HttpStatus.OK, body);
        });
    }

    private static ObjectNode withoutEventName(TableStatus table) {
        try {
            return JSON.readValue(table.json(), ObjectNode.class).without("event");
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The page that {@code silt report} writes. */
    @FunctionName("report")
    public HttpResponseMessage report(
            @HttpTrigger(name = "request", methods = HttpMethod.GET, authLevel = AuthorizationLevel.FUNCTION)
                    HttpRequestMessage<Optional<String>> request,
            ExecutionContext context) {
        return answer(
                request, context, pipeline -> new Answer(HttpStatus.OK, "text/html; charset=utf-8", pipeline.report()));
    }

    private HttpResponseMessage answer(
            HttpRequestMessage<?> request, ExecutionContext context, Function<Pipeline, Answer> work) {
        Answer answer;
        try (InvocationLog log = new InvocationLog(context)) {
            answer = log.failing(() -> work.apply(app.get().pipeline()));
        } catch (SiltException e) {
            answer = new Answer(
                    HttpStatus.INTERNAL_SERVER_ERROR, JSON.createObjectNode().put("error", e.getMessage()));
        }
        return request.createResponseBuilder(answer.status())
                .header("Content-Type", answer.contentType())
                .header("Cache-Control", "no-store")
                .body(answer.body())
                .build();
    }
}
