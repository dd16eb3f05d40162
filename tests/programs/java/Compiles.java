import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Runs javac under Flight Recorder, and leaves what that saw as folded stacks in jfr.folded. */
public class Compiles {
    static String fold(RecordedEvent sample) {
        var names = new ArrayDeque<String>();
        for (RecordedFrame frame : sample.getStackTrace().getFrames()) {
            var method = frame.getMethod();
            names.addFirst(method.getType().getName() + "." + method.getName());
        }
        return String.join(";", names) + " 1";
    }

    public static void main(String[] arguments) throws Exception {
        Path samples = Path.of("samples.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(3));
            recording.start();
            System.out.println(ProcessHandle.current().pid());
            if (com.sun.tools.javac.Main.compile(arguments) != 0) System.exit(1);
            recording.dump(samples);
        }
        var lines = new ArrayList<String>();
        for (RecordedEvent sample : RecordingFile.readAllEvents(samples)) {
            if (sample.getStackTrace() != null) lines.add(fold(sample));
        }
        Files.write(Path.of("jfr.folded"), lines);
    }
}
