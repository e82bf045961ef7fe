package io.silt.internal.pipeline.source;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A path of {@code files}, divided into the folder to list and a glob for the names below it. */
public final class FilePattern {
    private static final Pattern WILDCARD = Pattern.compile("[*?]|\\{[^}]*,");
    private static final Pattern TOKEN = Pattern.compile("(?s)\\*\\*/|\\*\\*|.");
    // A token is refused where the address is resolved, without being echoed.
    private static final Pattern WITH_QUERY = Pattern.compile("(?s).*://.*\\?\\w+=.*");

    private final String folder;
    private final String glob;
    private final Pattern names;

    /** Fails with {@link IllegalArgumentException} if the glob cannot match anything. */
    public FilePattern(String path) {
        Matcher wildcard = WILDCARD.matcher(path);
        if (wildcard.find() && !WITH_QUERY.matcher(path).matches()) {
            int slash = path.lastIndexOf('/', wildcard.start());
            this.folder = slash < 0 ? "." : path.substring(0, Math.max(1, slash));
            this.glob = path.substring(slash + 1).replaceAll("/+$", "");
        } else {
            this.folder = path;
            this.glob = "";
        }
        if (("/" + glob + "/").matches("(?s).*/[._].*")) {
            throw new IllegalArgumentException("names that start with . or _ are never read, so this matches nothing");
        }
        this.names = Pattern.compile(glob.isEmpty() ? ".*" : regex(glob) + "(/.*)?", Pattern.DOTALL);
    }

    private static String regex(String glob) {
        StringBuilder regex = new StringBuilder();
        int depth = 0;
        for (Matcher token = TOKEN.matcher(glob); token.find(); ) {
            String text = token.group();
            regex.append(
                    switch (text) {
                        case "**/" -> "(.*/)?";
                        case "**" -> ".*";
                        case "*" -> "[^/]*";
                        case "?" -> "[^/]";
                        case "{" -> "(";
                        case "," -> depth > 0 ? "|" : ",";
                        case "}" -> depth > 0 ? ")" : "\\}";
                        default -> Pattern.quote(text);
                    });
            depth += text.equals("{") ? 1 : 0;
            depth -= text.equals("}") && depth > 0 ? 1 : 0;
        }
        if (depth > 0) {
            throw new IllegalArgumentException("the pattern has a { without a }");
        }
        return regex.toString();
    }

    /** The address up to the first name with a wildcard. */
    public String folder() {
        return folder;
    }

    public boolean hasWildcards() {
        return !glob.isEmpty();
    }

    /** Whether a name relative to the folder matches, or lies in a folder that does. */
    public boolean matches(String name) {
        return names.matcher(name).matches();
    }
}
