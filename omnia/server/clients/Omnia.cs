// A client for `omnia host`. It is C# 7 on .NET Standard 2.0, with no dependencies and no reflection, so in Unity
// drop it into Assets. What you await on the main thread goes on there, and so do the callbacks of FollowAsync.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Fields = System.Collections.Generic.Dictionary<string, object>;

namespace Omnia
{
    /// <summary>A refusal by the host. RetryAfter comes with the status 429.</summary>
    public sealed class OmniaException : Exception
    {
        public readonly int Status;
        public readonly string Code;
        public readonly TimeSpan RetryAfter;

        public OmniaException(int status, string code, string message, TimeSpan retryAfter) : base(message)
        {
            Status = status;
            Code = code;
            RetryAfter = retryAfter;
        }
    }

    /// <summary>What she has to go on, in her own names for things.</summary>
    public sealed class View
    {
        public readonly string Text, Name, Place, When;
        public readonly string[] Present, Things, Carried, Exits;

        internal View(Json json)
        {
            Text = json["text"].Text;
            Name = json["name"].Text;
            Place = json["place"].Text;
            When = json["when"].Text;
            Present = json["present"].Texts;
            Things = json["things"].Texts;
            Carried = json["carried"].Texts;
            Exits = json["exits"].Texts;
        }
    }

    public sealed class Ending
    {
        /// <summary>Outcome is "won", "lost" or null.</summary>
        public string Label, Text, Outcome;

        internal static Ending Of(Json json) => json.IsNull
            ? null
            : new Ending { Label = json["label"].Text, Text = json["text"].Text, Outcome = json["outcome"].Text };
    }

    public sealed class Scene
    {
        public readonly View View;
        public readonly string[] News;
        public readonly bool CanAct;
        public readonly long Tick;
        public readonly string Premise;
        public readonly Ending Ending;

        internal Scene(Json json)
        {
            View = new View(json["view"]);
            News = json["news"].Texts;
            CanAct = json["can_act"].Flag;
            Tick = (long)json["tick"].Number;
            Premise = json["premise"].Text;
            Ending = Ending.Of(json["ending"]);
        }
    }

    public sealed class Move
    {
        public string Verb, Text, Handle;
    }

    public sealed class News
    {
        /// <summary>To follow on from here, give this as `after`.</summary>
        public string Id;
        public string[] Lines;
        /// <summary>What she was sent before no longer stands, and this is her story from its start.</summary>
        public bool Restarts;
        public bool CanAct;
        public Ending Ending;
    }

    /// <summary>One player's seat in one save. This is all that a game on her device should have.</summary>
    public sealed class Seat
    {
        readonly string url, token;

        public Seat(string hostUrl, string save, string seatToken)
        {
            url = Wire.SaveAt(hostUrl, save);
            token = seatToken;
        }

        /// <summary>Any route that a seat may use.</summary>
        public Task<Json> CallAsync(string op, Fields fields = null, CancellationToken cancel = default(CancellationToken)) =>
            Wire.Ask(HttpMethod.Post, url + "/" + op, token, fields ?? new Fields(), cancel);

        public async Task<Scene> ViewAsync() => new Scene(await CallAsync("view"));

        /// <summary>Her turn in her own words, and the answers to it.</summary>
        public async Task<Scene> PlayAsync(string prose, CancellationToken cancel = default(CancellationToken)) =>
            new Scene(await CallAsync("play", new Fields { { "prose", prose } }, cancel));

        public async Task<Move[]> MovesAsync() => (await CallAsync("moves"))["moves"].Items
            .Select(each => new Move { Verb = each["verb"].Text, Text = each["text"].Text, Handle = each["handle"].Text })
            .ToArray();

        public async Task<Scene> MoveAsync(Move move) => new Scene(await CallAsync("move", new Fields { { "handle", move.Handle } }));

        /// <summary>
        /// Her news as it comes, from the start of play or from the Id of an earlier one, until it is cancelled.
        /// It connects again after a drop, and throws once her token no longer opens the seat.
        /// onSentence gets a speaker and a sentence, ahead of the news that has them.
        /// </summary>
        public async Task FollowAsync(
            Action<News> onNews, CancellationToken cancel, string after = null, Action<string, string> onSentence = null)
        {
            for (var failures = 0; !cancel.IsCancellationRequested; failures++)
            {
                var wait = TimeSpan.Zero;
                var isInCallback = false;
                try
                {
                    await Listen(after, cancel, (name, id, data) =>
                    {
                        failures = 0;
                        after = id ?? after;
                        isInCallback = true;
                        if (name == "sentence") onSentence?.Invoke(data["speaker"].Text, data["text"].Text);
                        if (name == "news") onNews(new News
                        {
                            Id = id, Lines = data["news"].Texts, Restarts = data["restarts"].Flag,
                            CanAct = data["can_act"].Flag, Ending = Ending.Of(data["ending"]),
                        });
                        isInCallback = false;
                    });
                }
                catch (OmniaException error) when (!isInCallback && (error.Status >= 500 || error.Status == 429))
                {
                    wait = error.RetryAfter;
                }
                catch (Exception error) when (!isInCallback && !(error is OmniaException))
                {
                    // Each runtime has its own exceptions for a line that drops.
                }
                var seconds = Math.Max(wait.TotalSeconds, Math.Min(0.25 * Math.Pow(2, failures), 15));
                await Task.WhenAny(Task.Delay(TimeSpan.FromSeconds(seconds), cancel));
            }
        }

        async Task Listen(string after, CancellationToken cancel, Action<string, string, Json> onEvent)
        {
            using (var response = await Wire.Send(HttpMethod.Get, url + "/events", token, null, cancel, after))
            using (var reader = new StreamReader(await response.Content.ReadAsStreamAsync()))
            {
                var cancelled = new TaskCompletionSource<string>();
                using (cancel.Register(() => cancelled.TrySetResult(null)))
                {
                    string name = null, id = null, data = null, line;
                    while ((line = await await Task.WhenAny(cancelled.Task, reader.ReadLineAsync())) != null)
                    {
                        if (line.StartsWith("event: ", StringComparison.Ordinal)) name = line.Substring(7);
                        if (line.StartsWith("id: ", StringComparison.Ordinal)) id = line.Substring(4);
                        if (line.StartsWith("data: ", StringComparison.Ordinal)) data = line.Substring(6);
                        if (line != "" || data == null) continue;
                        onEvent(name, id, Json.Parse(data));
                        name = id = data = null;
                    }
                }
            }
        }
    }

    /// <summary>The host itself. Its token opens every secret, so use this on your own server alone.</summary>
    public sealed class Host
    {
        readonly string url, token;

        public Host(string hostUrl, string hostToken)
        {
            url = hostUrl.TrimEnd('/');
            token = hostToken;
        }

        /// <summary>Any route of a save, as the narrator.</summary>
        public Task<Json> CallAsync(string id, string op, Fields fields = null) =>
            Ask(HttpMethod.Post, Wire.SaveAt(url, id) + "/" + op, fields ?? new Fields());

        /// <summary>Make a save, if it is not there. It gives each player's token.</summary>
        public async Task<Dictionary<string, string>> CreateAsync(string id, params string[] players) =>
            Tokens(await Ask(HttpMethod.Put, Wire.SaveAt(url, id), new Fields { { "players", players } }));

        /// <summary>The id of every save.</summary>
        public async Task<List<string>> SavesAsync()
        {
            var ids = new List<string>();
            for (var after = ""; after != null;)
            {
                var page = await Ask(HttpMethod.Get, url + "/v1/saves?after=" + after, null);
                ids.AddRange(page["saves"].Items.Select(each => each["id"].Text));
                after = page["next"].Text;
            }
            return ids;
        }

        public async Task<Dictionary<string, string>> CopyAsync(string id, string to) =>
            Tokens(await CallAsync(id, "copy", new Fields { { "to", to } }));

        public async Task<byte[]> DownloadAsync(string id)
        {
            using (var response = await Wire.Send(HttpMethod.Get, Wire.SaveAt(url, id) + "/file", token, null, CancellationToken.None))
                return await response.Content.ReadAsByteArrayAsync();
        }

        public async Task<Dictionary<string, string>> UploadAsync(string id, byte[] file) =>
            Tokens(await Wire.Read(Wire.Send(HttpMethod.Put, Wire.SaveAt(url, id) + "/file", token, file, CancellationToken.None)));

        public Task<Json> UpgradeAsync(string id, bool dryRun = false) => CallAsync(id, "upgrade", new Fields { { "dry_run", dryRun } });

        public async Task<string> ReplaceTokenAsync(string id, string agent) =>
            (await CallAsync(id, "replace_token", new Fields { { "agent", agent } }))["seats"][agent].Text;

        public Task DeleteAsync(string id) => Ask(HttpMethod.Delete, Wire.SaveAt(url, id), null);

        Task<Json> Ask(HttpMethod method, string at, Fields fields) => Wire.Ask(method, at, token, fields, CancellationToken.None);

        static Dictionary<string, string> Tokens(Json reply) => reply["seats"].Keys.ToDictionary(key => key, key => reply["seats"][key].Text);
    }

    static class Wire
    {
        // A round takes as long as its models do.
        static readonly HttpClient Client = new HttpClient { Timeout = Timeout.InfiniteTimeSpan };

        public static string SaveAt(string url, string id)
        {
            // A URL would lose these before the host could refuse them.
            if (id.Trim('.') == "") throw new OmniaException(400, "invalid", "a save's id starts with a letter or a digit.", TimeSpan.Zero);
            // Mono allows two connections to a server, and each seat that is followed keeps one.
            var point = System.Net.ServicePointManager.FindServicePoint(new Uri(url));
            point.ConnectionLimit = Math.Max(point.ConnectionLimit, 64);
            return url.TrimEnd('/') + "/v1/saves/" + Uri.EscapeDataString(id);
        }

        public static Task<Json> Ask(HttpMethod method, string url, string token, Fields fields, CancellationToken cancel) =>
            Read(Send(method, url, token, fields == null ? null : Encoding.UTF8.GetBytes(Json.Write(fields)), cancel));

        public static async Task<Json> Read(Task<HttpResponseMessage> sent)
        {
            using (var response = await sent)
                return Json.Parse(Encoding.UTF8.GetString(await response.Content.ReadAsByteArrayAsync()));
        }

        public static async Task<HttpResponseMessage> Send(
            HttpMethod method, string url, string token, byte[] body, CancellationToken cancel, string after = null)
        {
            var request = new HttpRequestMessage(method, url) { Content = body == null ? null : new ByteArrayContent(body) };
            request.Headers.Add("Authorization", "Bearer " + token);
            if (after != null) request.Headers.Add("Last-Event-ID", after);
            var response = await Client.SendAsync(request, HttpCompletionOption.ResponseHeadersRead, cancel);
            if (response.IsSuccessStatusCode) return response;
            var wait = response.Headers.RetryAfter?.Delta ?? TimeSpan.Zero;
            using (response)
            {
                // A proxy's refusal is not JSON.
                var isOurs = response.Content.Headers.ContentType?.MediaType == "application/json";
                var error = Json.Parse(isOurs ? Encoding.UTF8.GetString(await response.Content.ReadAsByteArrayAsync()) : "null")["error"];
                throw new OmniaException((int)response.StatusCode, error["code"].Text ?? "proxy", error["message"].Text ?? response.ReasonPhrase, wait);
            }
        }
    }

    /// <summary>A reply, or a part of one. What is missing is null.</summary>
    public sealed class Json
    {
        static readonly Regex Token = new Regex(@"""(?>[^""\\]+|\\.)*""|[{}\[\]]|[^\s,:{}\[\]]+");
        readonly object value;

        Json(object value) { this.value = value; }

        public Json this[string key] => new Json(value is Fields && ((Fields)value).ContainsKey(key) ? ((Fields)value)[key] : null);
        public IEnumerable<string> Keys => (value as Fields ?? new Fields()).Keys;
        public IEnumerable<Json> Items => (value as List<object> ?? new List<object>()).Select(each => new Json(each));
        public bool IsNull => value == null;
        public string Text => value as string;
        public string[] Texts => Items.Select(each => each.Text).ToArray();
        public bool Flag => true.Equals(value);
        public double Number => Convert.ToDouble(value, CultureInfo.InvariantCulture);

        public override string ToString() => Write(value);

        internal static Json Parse(string text)
        {
            var token = Token.Match(text);
            return new Json(Next(ref token));
        }

        static object Next(ref Match token)
        {
            var text = token.Value;
            token = token.NextMatch();
            if (text == "{" || text == "[")
            {
                var items = new List<object>();
                while (token.Value != "}" && token.Value != "]") items.Add(Next(ref token));
                token = token.NextMatch();
                if (text == "[") return items;
                return Enumerable.Range(0, items.Count / 2).ToDictionary(n => (string)items[2 * n], n => items[2 * n + 1]);
            }
            if (text.StartsWith("\"", StringComparison.Ordinal)) return Regex.Unescape(text.Substring(1, text.Length - 2));
            if (text == "true" || text == "false") return text == "true";
            return text == "null" ? null : (object)double.Parse(text, CultureInfo.InvariantCulture);
        }

        /// <summary>Of null, strings, numbers, booleans, Json, and dictionaries and lists of those.</summary>
        internal static string Write(object value)
        {
            if (value == null) return "null";
            if (value is Json) return value.ToString();
            if (value is bool) return (bool)value ? "true" : "false";
            if (value is string) return "\"" + Regex.Replace((string)value, @"[""\\\x00-\x1f]", each => "\\u" + ((int)each.Value[0]).ToString("x4")) + "\"";
            var fields = value as IDictionary;
            if (fields != null) return "{" + string.Join(",", fields.Keys.Cast<object>().Select(key => Write(key) + ":" + Write(fields[key]))) + "}";
            if (value is IEnumerable) return "[" + string.Join(",", ((IEnumerable)value).Cast<object>().Select(Write)) + "]";
            return Convert.ToString(value, CultureInfo.InvariantCulture);
        }
    }
}
