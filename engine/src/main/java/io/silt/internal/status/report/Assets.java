package io.silt.internal.status.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Properties;

/** The page's one style sheet and one script, each with uPlot's in front. */
record Assets(String style, String script) {
    static Assets load() {
        String library = "/META-INF/resources/webjars/uplot/" + uplotVersion();
        return new Assets(
                text(library + "/dist/uPlot.min.css") + text("report.css"),
                "/* uPlot\n" + text(library + "/LICENSE") + "*/\n" + text(library + "/dist/uPlot.iife.min.js")
                        + text("report.js"));
    }

    private static String uplotVersion() {
        try {
            Properties artifact = new Properties();
            artifact.load(new StringReader(text("/META-INF/maven/org.webjars.npm/uplot/pom.properties")));
            return requireNonNull(artifact.getProperty("version"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A content security policy that allows these two and nothing else. */
    String policy() {
        return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src '%s'; script-src '%s'"
                .formatted(hash(style), hash(script));
    }

    private static String hash(String content) {
        try {
            return "sha256-"
                    + Base64.getEncoder()
                            .encodeToString(MessageDigest.getInstance("SHA-256").digest(content.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String text(String resource) {
        try (InputStream content = requireNonNull(Assets.class.getResourceAsStream(resource), resource)) {
            // A browser normalises line ends before it hashes.
            return new String(content.readAllBytes(), UTF_8).replace("\r\n", "\n") + "\n";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
